package service

import "nbscout/crawl"

// QuoteShellWord quotes text for a command that a message suggests.
func QuoteShellWord(text string) string { return crawl.QuoteShellWord(text) }
