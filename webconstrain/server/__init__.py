"""The development server behind `webconstrain serve`."""
