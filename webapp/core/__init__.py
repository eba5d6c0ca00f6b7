"""What every layer uses: the database, jobs, encryption, the engine and errors."""
