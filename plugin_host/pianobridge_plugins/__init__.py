"""The plugin host. It needs pedalboard, which is GPL, so it is an optional extra."""
