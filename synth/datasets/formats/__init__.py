"""Reading labels, with a module for each format. A format's conventions are defined here."""
