# A Site's spec overrides these: homePage arrives as home_page.
home_page: It works.
replicas: 1
