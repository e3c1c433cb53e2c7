package refs

import (
	"fmt"
	"strings"
	"testing"

	"nbscout/notebook"
)

// parseTestScript parses text as a Python notebook whose cells are separated by ---. A
// cell's magic, if present, sets its language.
func parseTestScript(text string) *Script {
	nb := &notebook.Notebook{}
	for cell := range strings.SplitSeq(text, "\n---\n") {
		lang := notebook.Python
		if magic, _ := notebook.SplitMagic(cell); magic != "" && magic != "%timeit" {
			lang = strings.Replace(magic[1:], "sh", notebook.Shell, 1)
		}
		isParameters := strings.HasPrefix(cell, "# parameters")
		nb.Cells = append(nb.Cells, notebook.Cell{Lang: lang, Text: cell, Parameters: isParameters})
	}
	return NewScript(nb)
}

// summarizeScript formats each mention of s as r:NAME, w:NAME or u:NAME, and each call as KIND:TARGET.
func summarizeScript(s *Script) string {
	mentions, calls, _ := s.ResolveReferences()
	var words []string
	for _, m := range mentions {
		word := m.Access.String()[:1] + ":" + m.Name
		if m.Via != "" {
			word += "<" + m.Via
		}
		words = append(words, word)
	}
	for _, c := range calls {
		words = append(words, c.Kind.String()+":"+c.Target)
	}
	return strings.Join(words, " ")
}

var extractionCases = [][2]string{
	// Test cases for SQL cells.
	{"%sql SELECT * FROM a, `my db`.`b` x JOIN c.d.e USING (id) WHERE k IN (SELECT k FROM f)",
		"r:a r:my db.b r:c.d.e r:f"},
	{"%sql WITH x AS (SELECT * FROM a), y (n) AS (SELECT 1) SELECT * FROM x JOIN y", "r:a"},
	{"%sql SELECT extract(year FROM d), a IS DISTINCT FROM b, trim('x' FROM s), from, c FROM t -- FROM u\n/* JOIN v */",
		"r:t"},
	{"%sql MERGE INTO t USING s ON a = b WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *", "w:t r:s"},
	{"%sql INSERT OVERWRITE TABLE a SELECT 1; UPDATE b SET x = 1; DELETE FROM c; TRUNCATE TABLE d; " +
		"DROP TABLE IF EXISTS e", "w:a w:b w:c w:d w:e"},
	{"%sql ALTER TABLE a RENAME TO b; CREATE OR REPLACE TABLE c DEEP CLONE d LOCATION 's3://x/y'",
		"w:a w:b w:c r:d w:s3://x/y"},
	{"%sql COPY INTO t FROM '/Volumes/a/b/c' FILEFORMAT = CSV; SELECT * FROM delta.`/mnt/x`, read_files('gs://b/f')",
		"w:t r:/Volumes/a/b/c r:/mnt/x r:gs://b/f"},
	{"%sql APPLY CHANGES INTO live.t FROM STREAM(live.s) KEYS (id); CREATE TEMPORARY LIVE TABLE u AS SELECT 1",
		"w:t r:s w:u"},
	{"%sql SELECT * FROM IDENTIFIER(:db || '.orders'); SELECT * FROM (DESCRIBE HISTORY h)", "r:${db}.orders r:h"},
	{"%sql USE CATALOG main; USE sales; SELECT * FROM orders JOIN crm.people JOIN a.b.c",
		"r:main.sales.orders r:main.crm.people r:a.b.c"},
	{"%sql CREATE TEMP VIEW v AS SELECT * FROM t\n---\nspark.table('v')\n---\n%sql SELECT * FROM v, global_temp.g", "r:t"},
	{"%sql CREATE WIDGET TEXT db DEFAULT 'sales'; SELECT * FROM ${db}.orders, ${c}.${d}.lines",
		"r:sales.orders r:${c}.${d}.lines"},
	{"%sql BEGIN IF x THEN INSERT INTO a SELECT 1; END IF; END", "w:a"},
	{"%sql WITH x (SELECT * FROM sales .a) SELECT * FROM x, __THIS__; CREATE FLOW f AS INSERT INTO ONCE b SELECT 1",
		"r:sales.a w:b"},
	{"%sql WITH a AS (SELECT * FROM a), r AS (SELECT 1 UNION ALL SELECT * FROM r) SELECT * FROM a, r", "r:a"},
	{"%sql CREATE TABLE a AS WITH a AS (SELECT 1) SELECT * FROM a; WITH b AS (SELECT 1) INSERT INTO b SELECT * FROM b",
		"w:a w:b"},
	{"%sql SELECT x INTO a FROM b; SYNC TABLE c.d.e FROM f.g.h; SET CATALOG k; SELECT * FROM s.t",
		"w:a r:b w:c.d.e r:f.g.h r:k.s.t"},
	{"%sql SELECT * FROM (WITH x AS (SELECT * FROM a), y AS (SELECT * FROM x) SELECT * FROM y) z, b", "r:a r:b"},
	// Test cases for Python cells.
	{"from x import y\n# spark.table('a')\n'''spark.table('b')'''\nprint('SELECT * FROM c')\n" +
		"x = 'Select a model from the list'", ""},
	{"logInfo('MERGE done')\nerror_message = f'ALTER TABLE failed for {t}'", ""},
	{"spark.read.table('a').write.saveAsTable('b'); df.write.insertInto('c'); df.writeTo('d'); " +
		"s.writeStream.toTable('e')", "r:a w:b w:c w:d w:e"},
	{"t = DeltaTable.forName(spark, 'a')\nt.alias('t').merge(s, 'x').execute()", "w:a"},
	{"spark.read.format('jdbc').option('dbtable', 'dbo.a').load(); df.write.jdbc(url, 'b')", "r:dbo.a w:b"},
	{"@dlt.table\ndef gold(): return dlt.read('silver')\n@dlt.view(name='v')\n" +
		"def f(): return spark.table('LIVE.bronze')", "w:gold r:silver r:bronze"},
	{"spark.catalog.tableExists('t', 'db'); spark._jsparkSession.catalog().tableExists('db', 'u')", "u:db.t u:db.u"},
	{"%timeit spark.sql('select * from a')", "r:a"},
	{"df = spark.read.csv('abfss://c@a.dfs.core.windows.net/x'); df.write.parquet('/out'); open('/tmp/x'); " +
		"open('/dbfs/y', 'w')", "r:abfss://c@a.dfs.core.windows.net/x w:/out w:/dbfs/y"},
	{"dbutils.fs.mount(source='wasbs://c@a/', mount_point='/mnt/c'); dbutils.fs.cp('file:/tmp/a', 'dbfs:/b')",
		"u:wasbs://c@a/ u:/mnt/c w:dbfs:/b"},
	{"from azure.storage.blob import BlobClient\nBlobServiceClient(u); boto3.client('s3'); " +
		"spark.conf.set('fs.azure.account.key', k)", "u:BlobServiceClient u:boto3 u:fs.azure.account.key"},
	{"%fs ls /mnt/a\n---\n%sh cp /tmp/x /dbfs/y # /dbfs/z\n---\nls /dbfs/w", "r:/mnt/a w:/dbfs/y r:/dbfs/w"},
	{"spark.read.format('iceberg').load('db.a').write.save('b c')", "r:db.a w:b c"},
	// Test cases for Scala and R cells.
	{"%scala val db = \"sales\" // spark.table(\"x\")\nspark.sql(s\"\"\"|SELECT * FROM $db.a\n" +
		"|JOIN ${db}.b\"\"\".stripMargin).write.save(\"/mnt/%s\".format(db))", "r:sales.a r:sales.b w:/mnt/sales"},
	{"%scala Seq(\"a\", \"b\").foreach(t => spark.table(\"db.\".concat(t)))", "r:db.a r:db.b"},
	{"%r db <- 'sales'\nsaveAsTable(sql(paste0('SELECT * FROM ', db, '.a')), 'b'); read.df('/mnt/x', 'csv')",
		"r:sales.a w:b r:/mnt/x"},
	{"%r tbl(sc, in_schema('db', 'a')) %>% spark_write_table('b'); spark_read_csv(sc, 'v', 's3a://x/y'); table(a, b)",
		"r:db.a w:b r:s3a://x/y"},
	{"%r spark_write_table(x = df, 'a'); saveAsTable(df = d, 'b', path = '/b'); " +
		"dbAppendTable(con, Id(schema = 's', table = 'c'), d)", "w:a w:b w:/b w:s.c"},
	{"%r spark_read_delta(sc, '/a', 'v'); tbl(sc, 'v'); stream_read_csv(sc, '/b'); " +
		"write.stream(d, 'delta', path = '/c'); fwrite(d, '/dbfs/d')", "r:/a r:/b w:/c w:/dbfs/d"},
	{"%r read.df(source = 'jdbc', dbtable = 'a'); spark_write_jdbc(d, 'b'); " +
		"spark_read_source(sc, name = 'v', options = list(path = '/c'))", "r:a w:b r:/c"},
	{"%r 's' -> db\nsql(glue('SELECT * ', 'FROM {db}.{t}', t = 'a')); " +
		"dbGetQuery(con, glue_sql('SELECT * FROM {`db`}.b', .con = con))", "r:s.a r:s.b"},
	{"%r cfg <- list(t = 'A')\nlapply(c(tolower(cfg[['t']]), 'b'), \\(t) tableToDF(t)); " +
		"sql(r\"(select \"x\" from c)\")", "r:a r:b r:c"},
	{"%scala object C { val db = \"s\" }\nval m = Map(\"t\" -> \"b\")\nspark.table(s\"${C.db}.a\")(\"id\"); " +
		"spark.table(m(\"t\")); spark.read.csv(\"/c\", \"/d\")", "r:s.a r:b r:/c r:/d"},
	{"%r for (t in c(x = 'a', y = 'b')) tableToDF(t)", "r:a r:b"},
	// Test cases for names passed through variables, loops and helper functions.
	{"cfg = {'x': 'a', 'y': 'b'}\nfor t in [cfg['x'], cfg['y']]: spark.table(t)", "r:a r:b"},
	{"w = df.write.mode('append')\nif p: w = w.partitionBy(p)\nw.save('/a')\nr = spark.read\nr.table('b')\n" +
		"r = f.read()\nr.table('c')", "w:/a r:b"},
	{"class C:\n  db = 's'\nspark.table(f'{C.db}.a'); open(Path('/dbfs/x') / 'y', 'w'); " +
		"pdf.to_sql('b', con, schema='dbo')", "r:s.a w:/dbfs/x/y w:dbo.b"},
	{"dbutils.widgets.text('db', 'sales')\n---\ndb = dbutils.widgets.get('db')\n---\nspark.table(f'{db}.a'); " +
		"spark.table('{}.b'.format(db)); spark.table('%s.c' % db)", "r:sales.a r:sales.b r:sales.c"},
	{"db = 'sales'\n---\n%scala spark.table(s\"$db.a\")", "r:${db}.a"},
	{"t = 'a'\nt = pick()\nspark.table(t)", "r:${t}"},
	{"t = 'a'\ndef f():\n  global u, t\n  t = 'b'\n---\nf()\nspark.table(t)", "r:${t}"},
	{"def f():\n  global t\n  if x: t += '_b'\n---\nt = 'a'\npool.submit(f)\nspark.table(f'db.{t}')", "r:db.${t}"},
	{"t = 'a'\ndef f():\n  global t\n  t = 'b'\n  spark.table(t)", "r:b"},
	{"t = 'a'\ndef f():\n  global t\n  print(t)\ndef g(): t = 'b'\n---\nf(); g()\nspark.table(t)", "r:a"},
	{"%r t <- 'a'\nf <- function() { t <<- 'b' }\nf()\ntableToDF(t)", "r:${t}"},
	{"t = 'a'\nif x:\n  t = 'b'\nspark.table(t)", "r:a r:b"},
	{"for t in ['a', 'b']:\n  spark.sql(f'DROP TABLE db.{t}')", "w:db.a w:db.b"},
	{"def save(df, name, db='gold'):\n  df.write.saveAsTable(f'{db}.{name}')\n---\nsave(df, 'a')",
		"w:${db}.${name} w:gold.a<save"},
	{"def f(): f(); spark.table('a')\n---\nf()", "r:a r:a<f"},
	{"def a(t): spark.table(t)\ndef b(t):\n  if t: a(t)\n---\nb('x')", "r:${t} r:x<b"},
	{"for a, b in {'x': 'y'}.items(): spark.table(a).write.saveAsTable('.'.join(['db', b]))", "r:x w:db.y"},
	{"spark.table((dbutils.widgets.get('db') or 'sales') + '.a'); " +
		"spark.sql('FROM identifier(:t)', args={'t': 'b'}); spark.sql('FROM identifier(:t)')", "r:sales.a r:b r:${t}"},
	{"class L:\n def __init__(self, db): self.db = db\n def get(self, t): pass\n" +
		" def put(self): d.write.saveAsTable(self.db + '.t')\n---\na = L('x'); a.put()\n---\nb = L('y'); a.put()",
		"w:${self.db}.t w:x.t<put w:${self.db}.t<put"},
	{"def get(p): service.get_file_client(p)\ndef put(k): s3.upload_file(k)\n---\nget('a'); put(k); ftp.upload_file(k)",
		"u:DataLakeServiceClient u:boto3 u:DataLakeServiceClient<get u:boto3<put"},
	{"def merge(t): spark.sql(f'DELETE FROM {t}')\n---\nmerge('a')", "w:${t} w:a<merge"},
	{"root = 'dbfs:///mnt/raw/'\n---\nspark.read.csv(root + '/a')", "u:dbfs:///mnt/raw/ r:dbfs:///mnt/raw/a"},
	// Test cases for notebook calls.
	{"%run \"./My Setup\" $a=\"b\"\n---\n%run\n../x\n---\n%run Notebook 1 {\"k\": 1}\n---\n%run -b util.py",
		"%run:./My Setup %run:../x %run:Notebook 1"},
	{"dbutils.notebook.run(\n  path='./a'); mssparkutils.notebook.run('/b'); notebookutils.notebook.run(name); " +
		"z.runNote('2A')", "notebook.run:./a notebook.run:/b notebook.run:${name} runNote:2A"},
	{"notebookutils.notebook.runMultiple({'activities': [{'name': 'x', 'path': 'a'}, {'name': 'b'}]})",
		"notebook.run:a notebook.run:b"},
}

func TestResolveFindsMentionsAndCalls(t *testing.T) {
	for _, e := range extractionCases {
		if got := summarizeScript(parseTestScript(e[0])); got != e[1] {
			t.Errorf("references in %q = %q, expected %q", e[0], got, e[1])
		}
	}
}

func TestTableFormatsTakeTableNames(t *testing.T) {
	for text, want := range map[string]string{
		"spark.read.format('iceberg').load('db.t')":                          "table read db.t",
		"t = 'db.t'\ndf.write.format('iceberg').mode('append').save(t)":      "table write db.t",
		"w = df.write.format('iceberg')\nw.save(f'{db}.t')":                  "table write ${db}.t",
		"spark.read.load(path='db.t', format='iceberg')":                     "table read db.t",
		"df.writeStream.format('iceberg').option('path', 'db.t').start()":    "table write db.t",
		"%scala spark.read.format(\"bigquery\").load(\"project.dataset.t\")": "table read project.dataset.t",
		"spark.read.format('iceberg').load('s3://b/db.db/t')":                "path read s3://b/db.db/t",
		"spark.read.format('csv').load('t.csv')":                             "path read t.csv",
	} {
		got, _, _ := parseTestScript(text).ResolveReferences()
		if len(got) != 1 || fmt.Sprint(got[0].Kind, " ", got[0].Access, " ", got[0].Name) != want {
			t.Errorf("mentions in %q = %v, expected %s", text, got, want)
		}
	}
}

func TestExtractFindsMagicAfterComment(t *testing.T) {
	for _, c := range [][3]string{
		{notebook.Scala, "// set up\n%run ./a", "%run:./a"},
		{notebook.SQL, "-- set up\n\n%run ./a", "%run:./a"},
		{notebook.Python, "# look\n%sql\nSELECT * FROM a", "r:a"},
		{notebook.Markdown, "# Set up\n%run ./a", ""},
	} {
		nb := &notebook.Notebook{Cells: []notebook.Cell{{Lang: c[0], Text: c[1]}}}
		if got := summarizeScript(NewScript(nb)); got != c[2] {
			t.Errorf("references in %q = %q, expected %q", c[1], got, c[2])
		}
	}
}

func TestResolveSubstitutesRMarkdownParameters(t *testing.T) {
	s := parseTestScript("%r tbl(sc, in_schema(params$db, 't'))")
	s.Params = []notebook.Param{{Name: "db", Default: "sales"}}
	if got := summarizeScript(s); got != "r:sales.t" {
		t.Errorf("references with params$db set to sales = %q, expected r:sales.t", got)
	}
}

func TestRunPassesConstantsAndHelpers(t *testing.T) {
	lib := parseTestScript("%run ./main\n---\ndb = dbutils.widgets.get('db')\nspark.table('own')\ndef fetch(p):\n" +
		"  DataLakeServiceClient(c)\n---\n%sql DROP TABLE ${db}.scratch")
	main := parseTestScript("%run ./lib $db=\"sales\"\n---\nspark.table(db + '.orders'); fetch('x')")
	lib.Number = 1
	main.ResolveCallee, lib.ResolveCallee = func(string) *Script { return lib }, func(string) *Script { return main }
	want := "w:sales.scratch<%run ./lib r:sales.orders u:DataLakeServiceClient<fetch %run:./lib"
	if got := summarizeScript(main); got != want {
		t.Errorf("references after %%run with an argument = %q, expected %q", got, want)
	}
}

// The second %run of a library populates its cachedState, and later runs must produce the
// same references from the cache.
func TestCachedIncludeStateMatchesInterpretation(t *testing.T) {
	lib := parseTestScript("db = 'sales'\ndef save(t): df.write.saveAsTable(t)\n" +
		"dbutils.widgets.text('w', 'b')\n---\n%sql USE main.crm; CREATE TEMP VIEW v AS SELECT 1")
	lib.Number = 1
	for range 4 {
		main := parseTestScript("%run ./lib\n---\nsave(db + '.a'); spark.table('v'); spark.table(getArgument('w')); " +
			"db = 'other'")
		main.ResolveCallee = func(string) *Script { return lib }
		if got, want := summarizeScript(main), "w:main.sales.a<save r:main.crm.b %run:./lib"; got != want {
			t.Errorf("references after a repeated %%run = %q, expected %q", got, want)
		}
	}
	if lib.cachedState.Load() == nil {
		t.Error("lib.cachedState is nil after 4 runs, expected a cached state")
	}
}

func TestGlobalAssignedInCalleeIsUnknown(t *testing.T) {
	lib := parseTestScript("def pick():\n  global t\n  t = 'b'")
	lib.Number = 1
	for range 4 {
		main := parseTestScript("%run ./lib\n---\nt = 'a'; pick(); spark.table(t)")
		main.ResolveCallee = func(string) *Script { return lib }
		if got, want := summarizeScript(main), "r:${t} %run:./lib"; got != want {
			t.Errorf("references after a callee assigns the global t = %q, expected %q", got, want)
		}
	}
}

func TestListParametersMasksDefaults(t *testing.T) {
	password := strings.Repeat("k7Q", 3) + "x"
	s := parseTestScript("# parameters\nday = 'monday'\nn = 3\npassword = '" + password + "'\n---\n" +
		"other = 1\ndbutils.widgets.dropdown('env', 'dev', ['dev'])")
	if got, want := fmt.Sprint(s.ListParameters()), "[{day monday} {n 3} {password ********} {env dev}]"; got != want {
		t.Errorf("ListParameters() = %s, expected %s", got, want)
	}
}

func TestMatchTableComparesTrailingParts(t *testing.T) {
	for _, c := range []struct {
		name, requested string
		want            Match
	}{
		{"sales.orders", "ORDERS", Matches}, {"main.sales.orders", "`sales`.orders", Matches},
		{"${c}.${d}.orders", "sales.orders", Matches},
		{"sales.orders_tmp", "orders", NoMatch}, {"crm.orders", "sales.orders", NoMatch},
		{"presales.orders", "sales.orders", NoMatch},
		{"orders", "sales.orders", Possible}, {"sales.${t}", "orders", Possible},
		{"orders_${n}", "orders_eu", Possible}, {"x_${n}", "orders", NoMatch},
	} {
		if got := MatchTable(c.name, c.requested); got != c.want {
			t.Errorf("MatchTable(%s, %s) = %d, expected %d", c.name, c.requested, got, c.want)
		}
	}
}

// Nested loops with exponential cost must terminate and report a ${not-followed} mention.
func TestResolveStopsAtWorkBudget(t *testing.T) {
	text := "xs = [" + strings.Repeat("'a', ", 200) + "]\n"
	for depth := range 6 {
		text += strings.Repeat(" ", depth) + "for x in xs:\n"
	}
	if got := summarizeScript(parseTestScript(text + "       y = x + x")); got != "u:${not-followed}" {
		t.Errorf("references after workBudget is exhausted = %q, expected u:${not-followed}", got)
	}
}

func TestNestedObjectsAddStepsLinearly(t *testing.T) {
	const depth = 20
	if steps := ExtractFacts(notebook.Scala, strings.Repeat("object A {", depth)+`val x = "a"`); len(steps) > depth+1 {
		t.Errorf("step count = %d for one variable in %d nested objects, expected at most %d", len(steps), depth, depth+1)
	}
}

func FuzzExtract(f *testing.F) {
	for _, e := range extractionCases {
		f.Add(e[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		scripts := []*Script{parseTestScript(text)}
		for _, lang := range []string{
			notebook.Python, notebook.Scala, notebook.R, notebook.SQL, notebook.Shell, notebook.FS, notebook.Run,
		} {
			cell := notebook.Cell{Lang: lang, Text: text, Parameters: true}
			scripts = append(scripts, NewScript(&notebook.Notebook{Cells: []notebook.Cell{cell}}))
		}
		for _, s := range scripts {
			s.ListParameters()
			mentions, calls, _ := s.ResolveReferences()
			for _, m := range mentions {
				if m.Name == "" || m.Cell < 1 || m.Cell > len(s.Cells) || m.Kind < Table || m.Kind > Setting ||
					strings.ContainsAny(m.Name, "\x01\x02") {
					t.Errorf("mention = %+v, expected a non-empty Name without placeholder delimiters, "+
						"Cell in [1, %d] and Kind in [Table, Setting]", m, len(s.Cells))
				}
				MatchTable(m.Name, text)
				MayBeStorage(m.Name, text)
			}
			for _, c := range calls {
				newTestDirectory(nil, "a:/x.py").ResolveCall(Listing{Source: "a", Path: "/y", Checkout: true}, c)
			}
			if first, again := summarizeScript(s), summarizeScript(s); first != again {
				t.Errorf("second ResolveReferences result = %q, expected the first result %q", again, first)
			}
		}
	})
}
