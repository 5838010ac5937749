"""What every page is drawn with: the frame, sign-in, links, text and charts."""
