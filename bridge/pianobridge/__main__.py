import sys

from pianobridge.cli import main

sys.exit(main())
