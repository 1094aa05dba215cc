# The daemon and the files that a guest boots from.
