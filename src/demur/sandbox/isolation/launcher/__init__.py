"""The program that applies Landlock to a command. It uses the standard library alone, and must start fast.

Landlock confines reading and writing. For what it cannot see (addresses, a file's mode and times, signals),
seccomp hands each call to this program, which stays outside the confinement and says yes or no. A second
thread that changes an argument at the right moment could get past that, so it stops accidents, not attacks.
"""
