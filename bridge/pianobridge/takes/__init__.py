"""What every run keeps."""
