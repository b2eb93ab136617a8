"""What a performance can be written as: frames, notes, hands and a score."""
