// The runtime includes this header and uses nothing from it.
