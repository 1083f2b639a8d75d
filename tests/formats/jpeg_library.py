"""What the libjpeg-turbo that this build links can do."""

from harness import BUILD

READS_EVERY_PRECISION = b"jpeg16_read_scanlines" in (BUILD / "rasterd-decoder").read_bytes()
