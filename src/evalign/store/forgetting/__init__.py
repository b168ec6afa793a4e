"""The store's part of `forget`: `finding` says what is to go, and `erasing` removes it."""
