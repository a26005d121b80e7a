level: inventory-all
