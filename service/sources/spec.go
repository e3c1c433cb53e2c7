package sources

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"nbscout/crawl/signin"
	"nbscout/crawl/synapse"
	"nbscout/crawl/zeppelin"
	"nbscout/home"
)

// parseSpec parses spec, the argument of "add", into a source with its default name.
func parseSpec(spec string) (s home.Source, err error) {
	prefix, rest, found := strings.Cut(spec, ":")
	s.Kind = home.Kind(prefix)
	if !found {
		s.Kind = home.Local
	}
	switch s.Kind {
	case home.Databricks:
		var profile signin.Profile
		profile, err = signin.LoadDatabricksProfile(rest)
		s.Location, s.Name = profile.Name, profile.Name
	case home.Zeppelin:
		s.Location, err = zeppelin.ParseURL(rest)
		s.Name = parseFirstHostLabel(s.Location)
	case home.Synapse:
		s.Location, err = synapse.ParseWorkspace(rest)
		s.Name = parseFirstHostLabel(s.Location)
	case home.Demo:
		s.Location, s.Name = rest, rest
	default:
		s.Kind = home.Local
		s.Location, err = resolveLocalPath(spec)
		s.Name = filepath.Base(s.Location)
		if !home.IsDir(s.Location) {
			s.Name = strings.TrimSuffix(s.Name, filepath.Ext(s.Name))
		}
	}
	s.Name = cmp.Or(home.SanitizeName(s.Name), string(s.Kind))
	return s, err
}

func resolveLocalPath(spec string) (string, error) {
	const kinds = "A source is a file, a directory, databricks:PROFILE, zeppelin:URL or synapse:WORKSPACE"
	if spec == "" || strings.Contains(spec, "://") {
		return "", errors.New("SOURCE is empty or a URL without a kind prefix. " + kinds) // spec may contain a password
	}
	location, err := home.ExpandPath(spec)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(location)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w. %s", spec, cmp.Or(errors.Unwrap(err), err), kinds)
	case !info.IsDir() && !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is a pipe or a device, expected a regular file or a directory", spec)
	case !utf8.ValidString(location):
		return "", fmt.Errorf("the path %q is not valid UTF-8, which the config requires; add a symlink to it", location)
	}
	return location, nil
}

// parseFirstHostLabel returns "analytics" for https://analytics.example.com, and "" for localhost or an IP address.
func parseFirstHostLabel(base string) string {
	u, err := url.Parse(base)
	if err != nil || u.Hostname() == "localhost" || net.ParseIP(u.Hostname()) != nil {
		return ""
	}
	label, _, _ := strings.Cut(u.Hostname(), ".")
	return label
}
