"""The control panel: a local page, served from the supervisor."""
