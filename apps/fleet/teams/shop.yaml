addons:
  - use: namespaces
    name: shop
    with: { names: [shop] }
