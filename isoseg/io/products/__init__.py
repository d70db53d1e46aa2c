"""Satellite products as they are downloaded: folders and archives of band files and metadata."""
