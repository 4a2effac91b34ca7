name: hosts
addons:
  - use: node-packages
    with:
      delivery: ansible
      nodes: all
      packages:
        - { default: open-iscsi, rhel: iscsi-initiator-utils }
        - { default: nfs-utils, debian: nfs-common, suse: nfs-client }
      services: [iscsid]
      kernelModules: [iscsi_tcp]
