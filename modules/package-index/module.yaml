# Egress to the package hosts that it is given.
version: 1

variables:
  hosts:
    type: list
    description: The hosts of the index and of its files, each written as an item of `allow`.

egress:
  packages:
    allow: ${{ var.hosts }}

outputs:
  policy: ${{ egress.packages }}
