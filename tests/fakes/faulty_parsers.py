"""Parsers with the faults that the fuzzer must find. Its child process imports them by name."""


def raises(content):
    return content[len(content)]


def never_ends(content):
    while True:
        pass


def takes_all_memory(content):
    return bytearray(2 << 30)


def quadratic(content):
    for _ in range(len(content) // 16):
        sum(content[::2])
