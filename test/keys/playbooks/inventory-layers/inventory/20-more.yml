all:
  vars: {level: all-inline}
  children:
    staging:
      hosts:
        stage-[a:b]: {rank: host-inline}
        gateway:
