import sys

from pianobridge_models.cli import main

sys.exit(main())
