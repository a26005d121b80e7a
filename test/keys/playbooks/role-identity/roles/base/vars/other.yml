flavour: other
