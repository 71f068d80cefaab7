"""PDF to text, HTML and images, on PDFium."""
