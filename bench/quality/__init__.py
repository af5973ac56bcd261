"""How often real models answer rightly, on the engine and on its peers: `make quality`."""
