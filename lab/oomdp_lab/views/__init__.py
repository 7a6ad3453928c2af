"""What a person looks at: reports, videos and pictures."""
