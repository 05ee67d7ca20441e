"""Training by self-play. Begin with loop.py."""
