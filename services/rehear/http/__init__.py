"""The API over HTTP. `remote` and `keys` need no server library; `server` starts the rest."""
