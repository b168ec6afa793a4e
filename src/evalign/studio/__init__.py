"""The studio: pages and a JSON API over the operations in `services`."""
