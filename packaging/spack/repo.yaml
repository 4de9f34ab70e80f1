repo:
  namespace: eaves
