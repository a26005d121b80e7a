origin: role vars
