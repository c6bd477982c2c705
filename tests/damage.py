"""What can happen to stored files."""


def flip_a_bit(path):
    """Change the lowest bit of a number in the middle of an array."""
    content = bytearray(path.read_bytes())
    content[len(content) // 16 * 8] ^= 1
    path.write_bytes(content)
