package secrets

import (
	"strings"

	"nbscout/analysis/ascii"
)

// This file finds passwords that are identified by position: in a call, or after an option of a command.

// A passwordCall is a function whose argument at index is a secret.
type passwordCall struct {
	name  string // a suffix of the function name
	index int
}

var passwordCalls = [...]passwordCall{
	{"getConnection", 2}, {"pymssql.connect", 2}, {"pymysql.connect", 2}, {"MySQLdb.connect", 2},
	{"jaydebeapi.connect", 2},
	{"Oracle.connect", 1}, {".login", 1}, {"FTP", 2}, {"FTP_TLS", 2},
	{"PasswordCredentials", 1}, {"PasswordAuthentication", 1}, {"NetworkCredential", 1}, {"BasicAWSCredentials", 1},
	{"ClientSecretCredential", 2}, {"AzureKeyCredential", 0},
	{"setPassword", 0}, {"set_password", 0}, {"withPassword", 0}, {".password", 0},
}

// findPositionalPassword finds the literal in a call such as getConnection(url, user, "…"). at is an offset within the
// function name.
func findPositionalPassword(text string, at int) Finding {
	open := at + ascii.CountPrefix(text[at:min(at+32, len(text))], ascii.IsWord)
	if ascii.PeekByte(text, open) != '(' {
		return Finding{}
	}
	for _, call := range passwordCalls {
		if !strings.HasSuffix(text[:open], call.name) {
			continue
		}
		argument := findArgument(text, open+1, call.index)
		if ascii.PeekByte(text, argument) == '[' { // the argument is the list [user, password]
			argument = findArgument(text, argument+1, 1)
		}
		from, to, end := scanLiteral(text, argument)
		next := ascii.PeekByte(text, skipSpace(text, end))
		if to == 0 || strings.IndexByte("),.]", next) < 0 || strings.Contains(text[from:to], "://") {
			return Finding{}
		}
		return checkPassword(text, from, to)
	}
	return Finding{}
}

// findArgument returns the offset of the argument at index in the list that starts at text[at], or len(text).
func findArgument(text string, at, index int) int {
	rest := sliceLookahead(text, at)
	i := 0
	for depth := 0; index > 0; i++ {
		if i >= len(rest) || depth < 0 {
			return len(text)
		}
		c := rest[i]
		switch {
		case ascii.IsQuote(c):
			i += max(measureDelimitedText(rest[i:], c)-1, 0)
		case c == ',' && depth == 0:
			index--
			i = skipComments(rest, i+1) - 1
		default:
			depth += ascii.ComputeDepthDelta(c)
		}
	}
	return skipSpace(text, at+i)
}

// skipComments returns the offset of the first byte from at that is in neither white space nor a line comment.
func skipComments(text string, at int) int {
	for at = skipSpace(text, at); ascii.PeekByte(text, at) == '#' || strings.HasPrefix(text[at:], "//"); {
		at = skipSpace(text, at+ascii.CountPrefix(text[at:], func(c byte) bool { return c != '\n' }))
	}
	return at
}

// A passwordOption is a command-line option whose value is a password.
type passwordOption struct {
	programs  []string
	options   []string
	attached  bool // the only syntax is -pVALUE; a word after a space is a separate argument
	firstOnly bool // later options belong to the child process
	withUser  bool // the value is USER:PASSWORD
}

var passwordOptions = [...]passwordOption{
	{programs: []string{"curl"}, options: []string{"-u", "--user", "-U", "--proxy-user"}, withUser: true},
	{programs: []string{"mysql", "mysqldump", "mysqladmin", "mysqlimport", "mariadb"}, options: []string{"-p"},
		attached: true},
	{programs: []string{"sshpass"}, options: []string{"-p"}, firstOnly: true},
	{programs: []string{"sqlcmd", "bcp"}, options: []string{"-P"}},
	{programs: []string{"beeline", "mongosh", "mongodump", "mongoexport", "docker login", "az login"},
		options: []string{"-p"}},
	{programs: []string{"redis-cli"}, options: []string{"-a"}},
}

// listCommandAnchors returns an anchor for each program in passwordOptions.
func listCommandAnchors() (anchors []anchor) {
	for _, option := range passwordOptions {
		for _, program := range option.programs {
			anchors = append(anchors, anchor{(program + " ")[:4], func(text string, at int) Finding {
				if !strings.HasPrefix(text[at:], program) || ascii.IsWord(ascii.PeekByte(text, at-1)) {
					return Finding{}
				}
				return option.findValue(text, at+len(program), program)
			}})
		}
	}
	return anchors
}

// findValue finds the option's value among the arguments that follow program, which ends at text[at].
// They are words of a shell command, or items of a list such as ["curl", "-u", "…"].
func (o passwordOption) findValue(text string, at int, program string) Finding {
	inList := ascii.IsQuote(ascii.PeekByte(text, at)) && ascii.PeekByte(text, at+1) == ','
	if inList {
		at++
	} else if ascii.PeekByte(text, at) != ' ' {
		return Finding{}
	}
	for limit := at + maxLookahead; at < limit; {
		from, to, end := readArgument(text, at, inList)
		if end == 0 || text[from:to] == program { // a later occurrence of program is a separate anchor
			break
		}
		for _, option := range o.options {
			word := text[from:to]
			switch {
			case word == option && !o.attached, option == "-u" && isFlagCluster(word):
				from, to, _ = readArgument(text, end, inList)
				return o.checkValue(text, from, to)
			case strings.HasPrefix(word, option+"=") && option[1] == '-':
				return o.checkValue(text, from+len(option)+1, to)
			case strings.HasPrefix(word, option) && option[1] != '-':
				from, to, _ = readWord(text, from+len(option))
				return o.checkValue(text, from, to)
			}
		}
		if o.firstOnly {
			break
		}
		at = end
	}
	return Finding{}
}

func (o passwordOption) checkValue(text string, from, to int) Finding {
	if o.withUser {
		user, _, ok := strings.Cut(text[from:to], ":")
		if !ok {
			return Finding{}
		}
		from += len(user) + 1
	}
	value := text[from:to]
	isPortMapping := strings.Contains(value, ":") && strings.Trim(value, "0123456789:") == ""
	if value == "" || strings.IndexByte("-$`{", value[0]) >= 0 || isPortMapping || value == "x-oauth-basic" {
		return Finding{}
	}
	return checkPassword(text, from, to)
}

// readArgument returns the range text[from:to] of the argument after text[at], excluding quotes, and its end offset.
// end is 0 if no argument remains. The range is empty for a list item that is not a literal.
func readArgument(text string, at int, inList bool) (from, to, end int) {
	if inList {
		if ascii.PeekByte(text, skipSpace(text, at)) != ',' {
			return 0, 0, 0
		}
		at = skipSpace(text, skipSpace(text, at)+1)
		from, to, end = scanLiteral(text, at)
		if end == 0 {
			end = at + ascii.CountPrefix(sliceLookahead(text, at), ascii.IsDotted)
		}
		return from, to, end
	}
	for {
		at += ascii.CountPrefix(sliceLookahead(text, at), func(c byte) bool { return c == ' ' || c == '\t' })
		if !strings.HasPrefix(text[at:], "\\\n") {
			break
		}
		at += 2
	}
	from, to, end = readWord(text, at)
	if end == at {
		return 0, 0, 0
	}
	return from, to, end
}

// readWord returns the range text[from:to] of the shell word at text[at], excluding quotes, and its end offset.
func readWord(text string, at int) (from, to, end int) {
	quote := ascii.PeekByte(text, at)
	if ascii.IsQuote(quote) {
		n := measureDelimitedText(text[at:], quote)
		// A quote followed by one of these bytes closes the string literal that contains the command.
		if n == 0 || strings.IndexByte(" ),+", text[at+1]) >= 0 {
			return at, at, at
		}
		return at + 1, at + n - 1, at + n
	}
	end = at + ascii.CountPrefix(sliceLookahead(text, at), isUnquoted)
	if text[at:end] == "|" {
		return at, at, at
	}
	return at, end, end
}

// isFlagCluster reports whether word is curl's -u combined with flags that take no value, as in -sSu.
func isFlagCluster(word string) bool {
	return strings.HasPrefix(word, "-") && strings.TrimLeft(word[1:], "fikLsSv") == "u"
}
