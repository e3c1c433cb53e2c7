package refs

import (
	"slices"
	"strings"

	"nbscout/analysis/ascii"
	"nbscout/notebook"
)

// This file parses command cells and lines: %run, %fs and shell commands.

// findMagicAfterComments returns the magic that follows the leading comment lines of text,
// and the remaining text, starting at the magic.
func findMagicAfterComments(text string) (magic, rest string) {
	rest = text
	for strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "--") {
		rest = rest[findLineEnd(rest, 0):]
		rest = rest[ascii.CountPrefix(rest, ascii.IsSpace):]
	}
	if len(rest) < len(text) && ascii.PeekByte(rest, 0) == '%' {
		magic, _ = notebook.SplitMagic(rest)
	}
	return magic, rest
}

// parseMagicLine parses an IPython line in a Python cell.
func parseMagicLine(line string) []step {
	magic, rest := notebook.SplitMagic(line)
	switch magic {
	case "%run":
		return parseRun(line)
	case "%sql":
		return parseSQL(line)
	case "%%sql":
		return nil
	case "%fs":
		return parseFS(rest)
	}
	return parseShell(strings.TrimPrefix(line, "!"))
}

// parseRun parses each %run in text. The target may be on a later line, and arguments may follow it.
func parseRun(text string) (steps []step) {
	var commands []string
	for line := range strings.Lines(stripComments(notebook.Run, text)) {
		magic, rest := notebook.SplitMagic(line)
		switch {
		case magic == "%run":
			commands = append(commands, rest)
		case strings.HasPrefix(magic, "%run."): // the space may be omitted, as in %run./setup
			commands = append(commands, strings.TrimSpace(line)[len("%run"):]+"\n")
		case len(commands) > 0 && len(commands[len(commands)-1]) < maxQuotedName:
			commands[len(commands)-1] += line
		}
	}
	for _, command := range commands {
		command = strings.TrimSpace(command)
		target, rest := cutRunTarget(command)
		// -b and --builtin run a Fabric resource file, not a notebook.
		if target == "" || strings.HasPrefix(command, "-b") || strings.HasPrefix(command, "--builtin") {
			continue
		}
		s := step{op: opCall, call: Include, value: newLiteral(target), block: newBlock(parseRunArguments(rest)...)}
		if target[0] == '$' || strings.Contains(target, "{") { // IPython expands $name and {name} from variables
			s.value = newLiteral(newPlaceholder(strings.Trim(target, "${}")))
		}
		steps = append(steps, s)
	}
	return steps
}

// cutRunTarget splits command into the %run target and its arguments. Synapse allows unquoted spaces in a target.
func cutRunTarget(command string) (target, rest string) {
	for strings.HasPrefix(command, "-") { // skip the flags of IPython and Fabric
		command = strings.TrimSpace(command[ascii.CountPrefix(command, func(c byte) bool { return !ascii.IsSpace(c) }):])
	}
	if ascii.IsQuote(ascii.PeekByte(command, 0)) {
		n := measureDelimitedText(command, command[0])
		if n > 0 {
			return strings.TrimSpace(command[1 : n-1]), command[n:]
		}
		command = command[1:]
	}
	end := findLineEnd(command, 0)
	for _, argument := range [...]string{" $", "\t$", " {", " --", ".py ", ".ipynb "} {
		i := strings.Index(command[:end], argument)
		if i >= 0 {
			end = i + strings.IndexAny(argument, " \t")
		}
	}
	return strings.TrimSpace(command[:end]), command[end:]
}

// parseRunArguments parses Databricks' $name="value" and Synapse's {"name": "value"}.
func parseRunArguments(rest string) (params []expr) {
	rest = strings.TrimSpace(rest)
	if strings.HasPrefix(rest, "{") {
		return parseEmbeddedCode(python, rest).args
	}
	for _, word := range splitShellWords(rest) {
		if name, value, ok := strings.Cut(word, "="); ok && strings.HasPrefix(name, "$") {
			params = append(params, newExpr(pair, name, parseSQLTemplate(value)))
		}
	}
	return params
}

// parseFS parses text, the command and paths after %fs.
func parseFS(text string) []step {
	var args arguments
	for _, word := range splitShellWords(stripComments(notebook.FS, text)) {
		if !strings.HasPrefix(word, "-") {
			args = append(args, parseSQLTemplate(word))
		}
	}
	if len(args) == 0 {
		return nil
	}
	return buildFSSteps(args[0].text, args[1:])
}

// parseShell emits an access for each storage path in text, and infers the Access from the command name.
func parseShell(text string) (steps []step) {
	if !strings.Contains(text, "/") {
		return nil
	}
	text = strings.ReplaceAll(stripComments(notebook.Shell, text), "\\\n", " ")
	_, text = notebook.SplitMagic(text)
	isSeparator := func(r rune) bool { return r == '\n' || r == ';' || r == '|' || r == '&' }
	for command := range strings.FieldsFuncSeq(text, isSeparator) {
		words := splitShellWords(command)
		verb, hadoop := "", false
		for i, word := range words {
			switch word {
			case "hdfs", "hadoop":
				hadoop = verb == ""
				continue
			case "sudo", "dfs", "fs", "aws", "s3", "gsutil", "databricks", "azcopy":
				continue
			}
			if verb == "" {
				verb = strings.TrimPrefix(word, "-")
			}
			if _, value, ok := strings.Cut(word, "="); ok && !mayBeStorage(word) {
				word = value
			}
			local := verb == "put" && i < len(words)-1 || verb == "copyFromLocal" && i < len(words)-1 ||
				i == len(words)-1 && (verb == "get" || verb == "copyToLocal" || verb == "getmerge")
			word = strings.Trim(word, ">()`")
			if mayBeStorage(word) || hadoop && !local && strings.HasPrefix(word, "/") {
				value := interpolateTemplate(word, scanDollarField, func(name string) expr { return expr{text: name} })
				access := inferShellAccess(verb, words, i)
				steps = append(steps, step{op: opAccess, kind: Path, access: access, value: value, tentative: !hadoop})
			}
		}
	}
	return steps
}

func inferShellAccess(verb string, words []string, i int) Access {
	outputMarkers := []string{">", ">>", "-o", "-O", "-P", "-d", "-C"}
	if i > 0 && (strings.HasPrefix(words[i], ">") || slices.Contains(outputMarkers, words[i-1])) {
		return Write
	}
	switch verb {
	case "cp", "mv", "rsync", "sync", "put", "get", "copy", "copyFromLocal", "copyToLocal", "distcp":
		if i == len(words)-1 {
			return Write
		}
		return Read
	case "rm", "rmr", "mkdir", "touch", "rmdir", "tee":
		return Write
	case "ls", "cat", "head", "tail", "du", "wc", "split", "find", "grep", "unzip", "install", "pip":
		return Read
	}
	return Unknown
}

// splitShellWords splits text at white space outside quotes, and removes the quotes.
func splitShellWords(text string) (words []string) {
	var word []byte
	for i := 0; i <= len(text); i++ {
		c := ascii.PeekByte(text, i)
		switch {
		case i == len(text) || ascii.IsSpace(c):
			if len(word) > 0 {
				words, word = append(words, string(word)), word[:0]
			}
		case ascii.IsQuote(c):
			n := measureDelimitedText(text[i:], c)
			if n > 0 {
				word = append(word, text[i+1:i+n-1]...)
				i += n - 1
			}
		default:
			word = append(word, c)
		}
	}
	return words
}

func stripComments(lang, text string) string {
	comments := FindComments(lang, text)
	if len(comments) == 0 {
		return text
	}
	var b strings.Builder
	offset := 0
	for _, c := range comments {
		b.WriteString(text[offset:c[0]])
		offset = c[1]
	}
	return b.String() + text[offset:]
}
