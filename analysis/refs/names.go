package refs

import (
	"fmt"
	"slices"
	"strings"

	"nbscout/analysis/ascii"
	"nbscout/analysis/secrets"
	"nbscout/notebook"
)

// maxNameBytes is the maximum length of a table name or path in a Mention.
const maxNameBytes = 1024

func newPlaceholder(label string) string {
	const maxLabelBytes = 48
	isLabelByte := func(c byte) bool { return ascii.IsDotted(c) && c < 0x80 || c == '-' }
	label = label[:ascii.CountPrefix(label[:min(len(label), maxLabelBytes)], isLabelByte)]
	label = strings.TrimLeft(label, ".")
	if label == "" {
		label = "?"
	}
	return string(placeholderStart) + label + string(placeholderEnd)
}

// undecodedLabel is the label prefix of a placeholder for an undecoded byte, as in ${0xF6}.
const undecodedLabel = "0x"

// replaceUndecodedBytes replaces each undecoded byte of name with a placeholder, since the character is unknown.
func replaceUndecodedBytes(name string) string {
	return notebook.ReplaceUndecodedBytes(name, func(value byte) string {
		return newPlaceholder(fmt.Sprintf("%s%02X", undecodedLabel, value))
	})
}

func hasPlaceholder(s string) bool { return strings.IndexByte(s, placeholderStart) >= 0 }

// isPlaceholder reports whether s is exactly one placeholder.
func isPlaceholder(s string) bool {
	return ascii.PeekByte(s, 0) == placeholderStart && strings.IndexByte(s, placeholderEnd) == len(s)-1
}

// formatName returns s with placeholders formatted as ${label} and secrets masked. The result shares no memory with s.
func formatName(s string) string {
	if s == "" {
		return ""
	}
	s = strings.ReplaceAll(strings.ReplaceAll(s, string(placeholderStart), "${"), string(placeholderEnd), "}")
	return strings.Clone(secrets.MaskSecrets(s))
}

// splitLiterals splits name, a result of formatName, at its placeholders.
func splitLiterals(name string) (parts []string) {
	for {
		before, after, found := strings.Cut(name, "${")
		parts = append(parts, before)
		if !found {
			return parts
		}
		_, name, _ = strings.Cut(after, "}")
	}
}

// hasLiteral reports whether name, a result of formatName, contains a letter or digit outside its placeholders.
func hasLiteral(name string) bool {
	for name != "" {
		before, after, _ := strings.Cut(name, "${")
		if ascii.CountPrefix(before, func(c byte) bool { return !ascii.IsWord(c) || c == '_' }) < len(before) {
			return true
		}
		_, name, _ = strings.Cut(after, "}")
	}
	return false
}

// measureStorageRoot returns the length of the storage scheme or root directory that starts s, or 0.
func measureStorageRoot(s string) int {
	if strings.HasPrefix(s, "/") {
		n := 1 + ascii.CountPrefix(s[1:], func(c byte) bool { return ascii.IsWord(c) || c == '-' })
		switch s[1:n] {
		case "mnt", "dbfs", "Volumes", "volumes", "FileStore", "databricks-datasets", "lakehouse", "synfs":
			return n
		}
		return 0
	}
	n := ascii.CountPrefix(s[:min(len(s), 8)], ascii.IsAlnum)
	if ascii.PeekByte(s, n) != ':' {
		return 0
	}
	switch strings.ToLower(s[:n]) {
	case "dbfs", "synfs":
		return n + 1
	case "abfss", "abfs", "wasbs", "wasb", "adl", "adls", "s3", "s3a", "s3n", "gs", "gcs", "hdfs", "webhdfs",
		"viewfs", "maprfs", "alluxio", "oss", "cos", "oci", "r2", "swift", "az", "ofs", "o3fs":
		if ascii.PeekByte(s, n+1) == '/' {
			return n + 1
		}
	case "file":
		rest := strings.TrimLeft(s[n+1:], "/")
		if strings.HasPrefix(rest, "dbfs/") || strings.HasPrefix(rest, "Volumes/") {
			return n + 1
		}
	case "https", "http":
		host, _, _ := strings.Cut(strings.TrimPrefix(s[n+1:], "//"), "/")
		for _, suffix := range [...]string{
			".blob.core.windows.net", ".dfs.core.windows.net", ".azuredatalakestore.net",
			"onelake.dfs.fabric.microsoft.com",
		} {
			if strings.HasSuffix(host, suffix) {
				return n + 1
			}
		}
	}
	return 0
}

// isStoragePath reports whether s is a storage root followed by a path, and not only a prefix such as "dbfs:/".
func isStoragePath(s string) bool {
	n := measureStorageRoot(s)
	if n == 0 || strings.Contains(strings.TrimSpace(s), "\n") {
		return false
	}
	return strings.Trim(s[n:], "/") != "" || s[1:n] == "databricks-datasets"
}

func isStorageSetting(s string) bool {
	s = strings.TrimPrefix(s, "spark.hadoop.")
	for _, prefix := range [...]string{"fs.azure.", "fs.s3a.", "fs.s3n.", "fs.s3.", "fs.adl.", "dfs.adls.", "fs.gs."} {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// mayBeStorage is a fast prefilter that reports whether s can be the start of a storage path or setting.
func mayBeStorage(s string) bool {
	switch ascii.PeekByte(s, 0) {
	case 'h':
		if s == "https://" { // a storage account name may be concatenated to this prefix
			return true
		}
	case 'f', 'd', 's':
		if isStorageSetting(s) {
			return true
		}
	}
	return measureStorageRoot(s) > 0
}

// isNonStoragePath reports whether path is a driver-local file, a JDBC URL or another non-storage URL.
func isNonStoragePath(path string) bool {
	return measureStorageRoot(path) == 0 && (ascii.HasPrefixFold(path, "file:") ||
		strings.Contains(path, "://") && !strings.Contains(path, "\x02://") || ascii.HasPrefixFold(path, "jdbc:"))
}

// splitTableName splits name at its dots and removes the quotes. It returns nil if name is not a valid table name.
func splitTableName(name string) (parts []string) {
	part := ""
	for i := 0; i < len(name); {
		var n int
		c := name[i]
		switch c {
		case '.':
			parts, part = append(parts, part), ""
			i++
			continue
		case '`', '"', '[':
			if c == '[' {
				c = ']'
			}
			n = measureDelimitedText(name[i:], c)
			if n > 0 {
				part += name[i+1 : i+n-1]
			}
		case placeholderStart:
			n = strings.IndexByte(name[i:], placeholderEnd) + 1
			part += name[i : i+n]
		case '@': // @ starts a version suffix, which is not part of the name
			return append(parts, part)
		default:
			n = ascii.CountPrefix(name[i:], func(c byte) bool { return ascii.IsWord(c) || c == '-' || c == '$' })
			part += name[i : i+n]
		}
		if n == 0 {
			return nil
		}
		i += n
	}
	return append(parts, part)
}

// isFileFormat reports whether name is a file format, so that name.`x` in SQL reads the path x.
func isFileFormat(name string) bool {
	formats := []string{"delta", "parquet", "json", "csv", "text", "orc", "avro", "binaryfile", "xml", "iceberg"}
	return slices.Contains(formats, strings.ToLower(name))
}

// TrimDBFSPrefix removes the dbfs: or /dbfs prefix of path, so that the Spark and local file API forms compare equal.
func TrimDBFSPrefix(path string) string {
	if rest, ok := strings.CutPrefix(path, "dbfs:"); ok {
		return "/" + strings.TrimLeft(rest, "/")
	}
	if strings.HasPrefix(path, "/dbfs/") {
		return path[len("/dbfs"):]
	}
	return path
}

// collapseSlashes removes the double slashes that result from joining "/mnt/raw/" and
// "/orders". It preserves those after a scheme.
func collapseSlashes(path string) string {
	if !strings.Contains(path, "//") {
		return path
	}
	start := strings.Index(path, ":/") + 1
	start += ascii.CountPrefix(path[start:], func(c byte) bool { return c == '/' })
	return path[:start] + strings.ReplaceAll(path[start:], "//", "/")
}

// TrimQualifiers returns the last component of table, without qualifiers or quotes.
func TrimQualifiers(table string) string {
	parts := appendParts(make([]string, 0, 4), strings.ReplaceAll(table, "`", ""))
	return parts[len(parts)-1]
}

// IsPathLike reports whether requested must denote storage because it cannot be a table name.
func IsPathLike(requested string) bool {
	return strings.ContainsAny(requested, "/:@") || isStorageSetting(requested) ||
		len(requested) > 3 && measureStorageRoot(requested+":/") > 0
}

// HasLiteralTableName reports whether the last component of table has a literal part. It is false for sales.${table}.
func HasLiteralTableName(table string) bool { return hasLiteral(TrimQualifiers(table)) }
