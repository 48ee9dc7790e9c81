"""What a shell script does with the exit statuses of its commands."""
