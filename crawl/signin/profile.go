// Package signin loads the user's existing credentials for Databricks, Azure and Zeppelin. It keeps them in memory
// only, and never queries a managed identity or metadata service.
package signin

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/ini.v1"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
)

const settingsSection = "__settings__"

// A Profile is the URL and credentials of a Databricks workspace.
type Profile struct {
	Name        string // the profile name, or "" if only the DATABRICKS_* variables define the profile
	Host        string // the URL scheme and host, without a trailing slash
	WorkspaceID string // the configured workspace ID, or ""
	ClusterID   string

	authType    string
	credentials credentials
	configErr   error // the validation error, or nil if the profile is valid
}

type credentials struct {
	token, clientID, clientSecret string
	hasPassword                   bool
	azure                         servicePrincipal
}

// String returns the profile's name for messages. It also prevents %v from printing the credentials.
func (p Profile) String() string {
	if p.Name == "" {
		return "DATABRICKS_HOST"
	}
	return fmt.Sprintf("profile %q", p.Name)
}

// IsAccount reports whether the profile is for the account console, which has no notebooks.
func (p Profile) IsAccount() bool {
	return strings.HasPrefix(p.Host, "https://accounts.") || strings.HasPrefix(p.Host, "https://accounts-dod.")
}

// ListDatabricksProfiles returns the profiles that have a host, in file order. A missing file is not an error.
func ListDatabricksProfiles() ([]Profile, error) {
	file, err := loadProfiles()
	if err != nil {
		return nil, err
	}
	var profiles []Profile
	for _, section := range file.Sections() {
		if hasHost(section) {
			profiles = append(profiles, parseProfileSection(section))
		}
	}
	return profiles, nil
}

// LoadDatabricksProfile returns the named profile. If name is empty, it follows the Databricks CLI's precedence:
// DATABRICKS_CONFIG_PROFILE, else the variables if DATABRICKS_HOST is set, else the file's default.
func LoadDatabricksProfile(name string) (Profile, error) {
	name = cmp.Or(name, os.Getenv("DATABRICKS_CONFIG_PROFILE"))
	hostIsSet := os.Getenv("DATABRICKS_HOST") != ""
	if name == "" && hostIsSet {
		return checkProfile(newProfile("", getProfileVariable))
	}
	file, err := loadProfiles()
	if err != nil {
		return Profile{}, err
	}
	name = cmp.Or(name, file.Section(settingsSection).KeysHash()["default_profile"], ini.DefaultSection)
	section, err := file.GetSection(name)
	switch {
	case err == nil && hasHost(section):
		return checkProfile(parseProfileSection(section))
	case err == nil && len(section.Keys()) > 0:
		return Profile{}, fmt.Errorf("profile %q in %s has no host; "+
			"add a line such as host = https://NAME.cloud.databricks.com", name, GetProfileFilePath())
	case name == ini.DefaultSection && hostIsSet:
		return checkProfile(newProfile("", getProfileVariable))
	case name == ini.DefaultSection:
		return Profile{}, fmt.Errorf("DATABRICKS_HOST is not set, and there is %w", newProfileNotFoundError(file, name))
	}
	return Profile{}, newProfileNotFoundError(file, name)
}

func checkProfile(p Profile) (Profile, error) { return p, p.configErr }

func newProfileNotFoundError(file *ini.File, name string) error {
	var names []string
	for _, section := range file.Sections() {
		if hasHost(section) {
			names = append(names, section.Name())
		}
	}
	others := ""
	if len(names) > 0 {
		others = " (it has " + strings.Join(names, ", ") + ")"
	}
	return fmt.Errorf("no profile %q in %s%s; create it with: databricks auth login --host URL --profile %s",
		name, GetProfileFilePath(), others, crawl.QuoteShellWord(name))
}

// GetProfileFilePath returns the path of the Databricks CLI's configuration.
func GetProfileFilePath() string {
	path := cmp.Or(os.Getenv("DATABRICKS_CONFIG_FILE"), "~/.databrickscfg")
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir() // on error, the returned path is treated as a missing file
		return filepath.Join("/", home, rest)
	}
	return path
}

func loadProfiles() (*ini.File, error) {
	text, err := os.ReadFile(GetProfileFilePath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := ini.LoadSources(ini.LoadOptions{SpaceBeforeInlineComment: true}, text)
	if err != nil {
		// The parser's message quotes the line, which may be a token.
		return nil, fmt.Errorf("%s is malformed: it must be UTF-8 text in which each line is [PROFILE], "+
			"KEY = VALUE or a comment", GetProfileFilePath())
	}
	return file, nil
}

func hasHost(section *ini.Section) bool {
	return section.Name() != settingsSection && section.KeysHash()["host"] != ""
}

// getProfileVariable returns the environment variable that corresponds to a profile key.
func getProfileVariable(key string) string {
	if rest, ok := strings.CutPrefix(key, "azure_"); ok {
		return strings.TrimSpace(os.Getenv("ARM_" + strings.ToUpper(rest)))
	}
	return strings.TrimSpace(os.Getenv("DATABRICKS_" + strings.ToUpper(key)))
}

// parseProfileSection parses a profile. Environment variables never override its host or secret, and supply a missing
// secret only if they select this profile's workspace. Otherwise one workspace's token would be sent to every host.
func parseProfileSection(section *ini.Section) Profile {
	keys := section.KeysHash() // unlike Key, KeysHash does not make [a.b] inherit from [a]
	p := newProfile(section.Name(), func(key string) string { return keys[key] })
	if p.credentials.token != "" || p.credentials.clientSecret != "" || p.credentials.azure.secret != "" {
		return p
	}
	env := newProfile("", getProfileVariable)
	envMatchesProfile := env.Host == p.Host &&
		(env.WorkspaceID == "" || p.WorkspaceID == "" || env.WorkspaceID == p.WorkspaceID)
	if getProfileVariable("host") == "" {
		envMatchesProfile = os.Getenv("DATABRICKS_CONFIG_PROFILE") == p.Name
	}
	if !envMatchesProfile {
		return p
	}
	return newProfile(p.Name, func(key string) string { return cmp.Or(keys[key], getProfileVariable(key)) })
}

func newProfile(name string, value func(key string) string) Profile {
	p := Profile{
		Name: name, WorkspaceID: value("workspace_id"), ClusterID: value("cluster_id"), authType: value("auth_type"),
		credentials: credentials{
			token: value("token"), clientID: value("client_id"), clientSecret: value("client_secret"),
			hasPassword: value("password") != "",
			azure: servicePrincipal{
				tenant: value("azure_tenant_id"), id: value("azure_client_id"), secret: value("azure_client_secret"),
			},
		},
	}
	base, err := httpclient.ParseBaseURL(value("host"))
	if err != nil {
		p.configErr = fmt.Errorf("parse the host of %v: %w", p, err)
		return p
	}
	p.Host = base.Scheme + "://" + base.Host
	address, _, _ := strings.Cut(value("host"), "#")
	_, rawQuery, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(rawQuery) // a partial result is sufficient
	p.WorkspaceID = cmp.Or(p.WorkspaceID, query.Get("w"), query.Get("o"))
	if p.WorkspaceID == "none" { // the CLI's value when no workspace is selected
		p.WorkspaceID = ""
	}
	return p
}
