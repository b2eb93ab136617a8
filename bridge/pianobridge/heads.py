"""What the network says about each key in each frame: the columns of its output."""

KEYS = 88
LOWEST_NOTE = 21

AGES = 16  # columns 0 to 15: struck that many frames ago. Column AGES: not lately.
VELOCITY = 17  # of the latest strike, judged by its tone; 0 to 1 after a sigmoid
LEVEL = 18  # loudness of the latest strike, in units of LEVEL_SPAN_DB
SOUNDING = 19  # the string rings, by key or by pedal
HELD = 20  # the key is down
PEDAL = 21  # the sustain pedal is down; the mean over all keys counts
SOUNDED = 22  # SOUNDING as it was some frames ago, judged with hindsight
OUTPUTS = 24

LEVEL_SPAN_DB = 50.0
DB_PER_VELOCITY = 0.36
