"""The exit statuses of the commands, other than 0."""

FAILED, BAD_USAGE, INTERRUPTED = 1, 2, 130
