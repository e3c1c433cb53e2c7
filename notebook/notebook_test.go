package notebook

import "testing"

func TestSplitMagic(t *testing.T) {
	for _, tc := range [][3]string{
		{"%sql\nselect 1", "%sql", "\nselect 1"},
		{" %md-sandbox # Title", "%md-sandbox", " # Title"},
		{"%%pyspark\nx", "%%pyspark", "\nx"},
		{`%spark.sql(a=")") x`, `%spark.sql(a=")")`, " x"},
		{"%sql(select\n1)", "%sql", "(select\n1)"},
		{"% 2", "", "% 2"},
		{"x %sql", "", "x %sql"},
	} {
		if magic, rest := SplitMagic(tc[0]); magic != tc[1] || rest != tc[2] {
			t.Errorf("SplitMagic(%q) = %q, %q; want %q, %q", tc[0], magic, rest, tc[1], tc[2])
		}
	}
}

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]Address{
		"prod:/Shared/a:b":  {"prod", "/Shared/a:b"},
		"https://host/#n/1": {},
		"dir/a:/b":          {},
		"etl/load":          {},
	} {
		if got, ok := ParseAddress(text); got != want || ok != (want != Address{}) {
			t.Errorf("ParseAddress(%q) = %v, %v; want %v", text, got, ok, want)
		}
	}
}

func TestPathFunctionsRespectComponentsAndExtensions(t *testing.T) {
	for paths, expected := range map[[2]string]bool{
		{"/Users/ann/x", "/Users/ann"}:  true,
		{"/Users/anna/x", "/Users/ann"}: false,
		{"/x", "/"}:                     true,
	} {
		if actual := IsBelow(paths[0], paths[1]); actual != expected {
			t.Errorf("IsBelow(%q, %q) = %t, expected %t", paths[0], paths[1], actual, expected)
		}
	}
	if FindOwner("/Users/ann/x") != "ann" || FindOwner("/Users/x") != "" || FindOwner("/Shared/a/b") != "" {
		t.Errorf("FindOwner of /Users/ann/x, /Users/x and /Shared/a/b = %q, %q, %q; want ann and two empty strings",
			FindOwner("/Users/ann/x"), FindOwner("/Users/x"), FindOwner("/Shared/a/b"))
	}
	if TrimExt("/a/b.PY") != "/a/b" || TrimExt("/a/1.2 Lab") != "/a/1.2 Lab" {
		t.Errorf(`TrimExt results = %q, %q; want "/a/b", "/a/1.2 Lab"`, TrimExt("/a/b.PY"), TrimExt("/a/1.2 Lab"))
	}
}

func TestCellURL(t *testing.T) {
	for _, tc := range [][3]string{
		{Databricks, "12", "u/command/12"},
		{Databricks, "a-b", "u"},
		{Zeppelin, "p_1", "u?paragraph=p_1"},
		{Synapse, "1", "u"},
	} {
		nb := Notebook{Platform: tc[0], URL: "u"}
		if got := nb.BuildCellURL(&Cell{ID: tc[1]}); got != tc[2] {
			t.Errorf("BuildCellURL for platform %s and cell ID %s = %q, want %q", tc[0], tc[1], got, tc[2])
		}
	}
}
