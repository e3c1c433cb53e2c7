package secrets

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// generateFakeKey builds a key at run time, so that no scanner reports this file as a leak.
func generateFakeKey(alphabet string, n int) string {
	r := rand.New(rand.NewPCG(uint64(n), 7))
	key := make([]byte, n)
	for i := range key {
		key[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(key)
}

func generateFakeJWT(payloadBytes int) string {
	header := "eyJh" + generateFakeKey(alphanumeric, 30)
	payload := "eyJz" + generateFakeKey(alphanumeric+"-_", payloadBytes)
	return header + "." + payload + "." + generateFakeKey(alphanumeric, 43)
}

const (
	hexDigits      = "0123456789abcdef"
	base32Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	alphanumeric   = base32Alphabet + "abcdefghijklmnopqrstuvwxyz0189"
)

func TestSecretsAreFoundAndMasked(t *testing.T) {
	password := generateFakeKey(alphanumeric, 9) + "!"
	pem := generateFakeKey(alphanumeric, 64) + "\n" + generateFakeKey(alphanumeric, 63) + "/\n" +
		generateFakeKey(alphanumeric, 10) + "=="
	for _, tc := range [][3]string{
		{"databricks-token", `token = "§"`, "dapi" + generateFakeKey(hexDigits, 32)},
		{"databricks-token", `Bearer §`, "dapi" + generateFakeKey(hexDigits, 32) + "-2"},
		{"databricks-token", `§`, "dapi" + generateFakeKey(hexDigits, 32)},
		{"azure-storage-key", `spark.conf.set("fs.azure.account.key.a.dfs.core.windows.net", "§")`,
			generateFakeKey(alphanumeric, 86) + "=="},
		{"azure-storage-key", `"AccountName=a;AccountKey=§;Endpoint=x"`, generateFakeKey(alphanumeric, 86) + "=="},
		{"azure-sas-token", `"?sv=2020-08-04&sp=r&sig=§&se=1"`, generateFakeKey(alphanumeric, 43) + "%3D"},
		{"azure-client-secret", `x = '§'`, "abc8Q" + "~" + generateFakeKey(alphanumeric, 34)},
		{"azure-client-secret", `{"fs.azure.account.oauth2.client.secret": "§",`, generateFakeKey(alphanumeric, 32)},
		{"aws-access-key", `# old key §`, "AKIA" + generateFakeKey(base32Alphabet, 16)},
		{"aws-secret-key", `boto3.client("s3", aws_secret_access_key="§")`, generateFakeKey(alphanumeric, 40)},
		{"aws-secret-key", `"s3a://id:§@bucket/x"`, generateFakeKey(alphanumeric, 40)},
		{"github-token", `x §`, "github" + "_pat_" + generateFakeKey(alphanumeric, 82)},
		{"api-key", `val SecretKey = "§"`, generateFakeKey(alphanumeric, 40)},
		{"password", `"jdbc:sqlserver://h:1433;user=a@b;password=§;encrypt=true"`, password},
		{"password", `"jdbc:mysql://h/db?user=a&password=§"`, password},
		{"password", `"Server=h; Uid=a; Pwd=§;"`, password},
		{"password", `.option("password", "§")`, password},
		{"password", `Map("password" -> "§")`, password},
		{"password", `val jdbcPassword: String = "§"`, password},
		{"password", `props["password"] = '§'`, password},
		{"password", `db_pwd <- "§"`, password},
		{"password", "OPTIONS (user 'a',\n password '§')", password},
		{"password", `postgresql://ann:§@host/db`, password},
		{"password", `password = r"§"`, password},
		{"password", `password_prod = """§"""`, password},
		{"password", `WITH PASSWORD = N'§'`, password},
		{"password", `db_pw = "§"`, "7" + password},
		{"password", `"{\"password\": \"§\"}"`, password},
		{"password", `"required username=\"a\" password=\"§\";"`, password},
		{"password", `"Server=h; User Id=a; Password=§"`, password},
		{"password", `"Uid=a;Pwd={§};"`, "#" + password},
		{"password", `"host=h user=a password=§ dbname=d"`, password},
		{"password", `"jdbc:oracle:thin:ann/§@//h:1521/x"`, password},
		{"password", `CREATE USER ann IDENTIFIED BY '§'`, password},
		{"password", `PGPASSWORD=§ psql`, password},
		{"password", `mysql --password § db`, password},
		{"password", `password = "§"`, generateFakeKey(alphanumeric, 5) + " " + password},
		{"password", `.option("password", "§")`,
			generateFakeKey(alphanumeric[32:58], 5) + " " + generateFakeKey(alphanumeric[32:58], 6)},
		{"password", `password = ("§")`, password},
		{"password", "password = (\n  r'§'\n)", password},
		{"password", `os.getenv("DB_PASSWORD", "§")`, password},
		{"password", `os.environ.get('DB_PASSWORD', '§')`, password},
		{"password", `os.getenv("DB_PASSWORD", default="§")`, password},
		{"password", `os.getenv("DB_PASSWORD") or "§"`, password},
		{"password", `password = os.environ.get("DB_LOGIN", "§")`, password},
		{"password", `password = os.getenv("DB_PASSWORD", "§")`, password},
		{"api-key", `api_key = os.getenv("SERVICE", "§")`, generateFakeKey(alphanumeric, 40)},
		{"password", `get(url, auth=("ann", "§"))`, password},
		{"password", `s.auth = (cfg.get("a", "b"), '§')`, password},
		{"password", "HTTPBasicAuth(\n  'ann',\n  '§',\n)", password},
		{"password", "db:\n  password: §\n  port: 1", password},
		{"password", "- db_password: § # old\r\n", password},
		{"password", "user: ann\npassword: §", generateFakeKey(alphanumeric[32:58], 8)},
		{"api-key", `{"Authorization": "Bearer §"}`, generateFakeKey(hexDigits, 40)},
		{"aws-secret-key", `SET fs.s3a.secret.key = §;`, generateFakeKey(hexDigits, 40)},
		{"azure-client-secret", `set(f"fs.azure.account.oauth2.client.secret.{a}.dfs.core.windows.net", "§")`,
			generateFakeKey(hexDigits, 32)},
		{"password", `"Driver={ODBC Driver 18 for SQL Server};UID=a;PWD={§};"`, generateFakeKey(alphanumeric[32:58], 9)},
		{"password", `"UID=a;PWD={§};"`, "A7" + generateFakeKey(alphanumeric, 9)},
		{"password", `"UID=a;PWD={§}"`, "a;b" + password},
		{"password", `"UID=a;Password={§};"`, "a}}b" + password},
		{"password", `f"UID={user};PWD={{§}};"`, password},
		{"password", `db_pwd_dev = "§"`, password},
		{"password", `db_pw_prod = "§"`, "7" + password},
		{"password", `val dbPwdOracle = "§"`, password},
		{"password", `PASSWORD_EU_WEST = '§'`, password},
		{"password", `pwd2 = '§'`, password},
		{"api-key", `API_KEY_MAPS = "§"`, generateFakeKey(alphanumeric, 39)},
		{"azure-client-secret", `client_secret_crm = "§"`, generateFakeKey(alphanumeric, 39)},
		{"api-key", `{"Ocp-Apim-Subscription-Key": "§"}`, generateFakeKey(hexDigits, 32)},
		{"api-key", `curl -H "Ocp-Apim-Subscription-Key: §" x`, generateFakeKey(hexDigits, 32)},
		{"api-key", `"https://h/a?subscription-key=§&b=1"`, generateFakeKey(hexDigits, 32)},
		{"api-key", `headers["x-api-key"] = "§"`, generateFakeKey(alphanumeric, 40)},
		{"api-key", `val subscriptionKey = "§"`, generateFakeKey(hexDigits, 32)},
		{"password", `DriverManager.getConnection(url, user, "§")`, password},
		{"password", `jaydebeapi.connect(driver, url, ["ann", "§"], jar)`, password},
		{"password", `EXEC('CREATE CREDENTIAL c WITH IDENTITY = ''ann'', SECRET = ''§''')`, password},
		{"password", `EXEC('CREATE LOGIN ann WITH PASSWORD = ''§'';')`, password},
		{"password", "getConnection(\n  s\"jdbc:x://${f(a, b)}\",\n  \"ann\",\n  \"§\"\n)", password},
		{"password", `pymssql.connect(host, "ann", '§', "db")`, password},
		{"password", "getConnection(url, // a, b\n  user, // ann's\n  \"§\")", password},
		{"password", "pymssql.connect(host,\n  user,  # login\n  '§')", password},
		{"password", `password = "§"`, password + `\"x7`},
		{"password", `f(password="§", user="ann")`, password + `\\`},
		{"password", `WITH PASSWORD = '§', NAME = 'ann'`, password + `''x7`},
		{"api-key", "add_headers(`Ocp-Apim-Subscription-Key` = \"§\")", generateFakeKey(hexDigits, 32)},
		{"password", `smtp.login("ann", "§")`, password},
		{"password", `source.setPassword("§")`, password},
		{"password", `curl -s -u ann:§ https://h`, password},
		{"password", "curl -X POST \"https://h\" \\\n  --user 'ann:§'", password},
		{"password", `os.system("curl --user=ann:§")`, password},
		{"password", `run(["curl", url, "-u", "ann:§"])`, password},
		{"password", `mysql -h h -u ann -p§ db`, password},
		{"password", `mysql -D mysql -p§`, password},
		{"password", `curl -sSu ann:§ h`, password},
		{"api-key", `OPENAI_KEY = "§"`, generateFakeKey(hexDigits, 32)},
		{"password", "WITH IDENTITY = 'a', -- login\n SECRET = '§'", password},
		{"password", `mysqldump -uann -p'§' db`, password},
		{"password", `sshpass -p '§' ssh -p 2222 h`, password},
		{"password", `sshpass -p§ scp a b`, password},
		{"password", `sqlcmd -S h -U ann -P §`, password},
		{"password", "CREATE CREDENTIAL c WITH IDENTITY = 'ann',\n  SECRET = '§';", password},
		{"password", `with identity='ann', secret=N'§'`, password},
		{"password", `CREATE WIDGET TEXT db_password DEFAULT '§'`, password},
		{"password", `dbutils.widgets.text("db_password", "§", "Label")`, password},
		{"password", `"Authorization": "Basic §"`, base64.StdEncoding.EncodeToString([]byte("ann:" + password))},
		{"openai-key", `OpenAI("§")`, "sk-" + generateFakeKey(alphanumeric, 48)},
		{"openai-key", `key = "§"`, "sk-proj-" + generateFakeKey(alphanumeric+"-_", 156)},
		{"huggingface-token", `login("§")`, "hf_" + generateFakeKey(alphanumeric[:26]+alphanumeric[32:58], 34)},
		{"api-key", `x = "§"`, generateFakeJWT(100)},
		{"api-key", `x = "§"`, generateFakeJWT(9000)},
		{"api-key", `"Bearer §"`, generateFakeJWT(9000)},
		{"api-key", `token = "§"`, generateFakeKey(alphanumeric, 9000)},
		{"api-key", `"Bearer §"`, generateFakeKey(alphanumeric, 9000)},
		{"api-key", `"https://h?token=§&a=1"`, generateFakeKey(alphanumeric, 9000)},
		{"azure-sas-token", `"?sig=§&se=1"`, generateFakeKey(alphanumeric, 9000)},
		{"password", `https://ann:§@host/db`, generateFakeKey(alphanumeric, 9000)},
		{"private-key", "-----BEGIN PRIVATE" + " KEY-----\n§\n-----END PRIVATE KEY-----",
			generateFakeKey(alphanumeric, 40_000)},
		{"private-key", "-----BEGIN RSA PRIVATE" + " KEY-----\n§\n-----END RSA PRIVATE KEY-----", pem},
		{"private-key", `"-----BEGIN PRIVATE` + ` KEY-----\n§\n-----END PRIVATE KEY-----\n"`,
			strings.ReplaceAll(pem, "\n", `\n`)},
	} {
		kind, value := tc[0], tc[2]
		text := strings.Replace(tc[1], "§", value, 1)
		got := FindSecrets(text)
		if len(got) != 1 || got[0].Kind != kind || text[got[0].Start:got[0].End] != value {
			t.Errorf("FindSecrets(%s) = %v, expected one finding of kind %s with value %q", tc[1], got, kind, value)
		}
		masked := MaskSecrets(text)
		expectedMasked := strings.Replace(tc[1], "§", RedactValue(value), 1)
		if masked != expectedMasked || FindSecrets(masked) != nil {
			t.Errorf("MaskSecrets(%s) = %s, expected %s with no findings", tc[1], masked, expectedMasked)
		}
	}
}

func TestPlaceholdersAreNotSecrets(t *testing.T) {
	for _, text := range []string{
		`password = dbutils.secrets.get("scope", "db-password")`,
		`dbutils.secrets.get("sql-password", "admin")`,
		`.option("password", password)`,
		`connect(user=user, password=settings.value)`,
		`password = "<your password>"`, `password = "my_password"`, `password = "xxxxxxxx"`, `password = ""`,
		`f"jdbc:x://h;password={pw};"`, `s"jdbc:x://h;password=$pw;"`, `"jdbc:x://h;password=%s;a=b"`,
		`"jdbc:x://h;password=" + p + ";ssl=true"`, `"user=a password="+p+";ssl"`,
		`password_key = "prod-db-2"`, `secret = "storage-key-2024"`, `token = "tokenized_text_column"`,
		`cols = ["password", "email"]`, `df.select("password", "email")`, `if password == "abcd":`,
		`getpass("Password: ")`, `abfss://raw@lake.dfs.core.windows.net/a:b@c`, `https://host:8080/a@b`,
		`first_pass = "forward"`, `token = myStorageAccountKey1`, `UPDATE u SET password=hashed`,
		`connect(user='a', password=from_vault)`,
		`set(f"fs.azure.account.oauth2.client.secret.{a}.dfs.core.windows.net", secret)`, `"Bearer " + token`,
		`password = "Enter your password"`, `{"password": "Login of the database."}`, `password = "put it here"`,
		`password = ("<password>")`,
		`password = ("left", "right")`, `print("Password: ", a, " and ", b)`, `password = input("Type it in")`,
		`password = os.getenv("DB_LOGIN")`, `os.getenv("DB_PASSWORD", "")`, `os.getenv("DB_PASSWORD", "changeme")`,
		`f(os.getenv("DB_PASSWORD"), "other")`,
		`auth=(user, pw)`, `auth=("user", "password")`, `HTTPBasicAuth("ann", "<secret>")`,
		`auth=(key, "x-oauth-basic")`, `check_auth("ann", "admin")`,
		`auth=("ann", get("scope", "name"))`, `auth = ("basic", "digest", "ntlm")`,
		"user: str\npassword: bytes", "user: str\npassword: SecretStr", "password: Optional[str]", "password: String,",
		"password: str = None",
		"password: ${DB_PW}", "password: !vault", "password: *shared1", "password: the one from step 2",
		"password: cfg.pw1", "password:\n  min: 1234",
		`f"UID={user};PWD={dbPwd2};"`, `"UID={};PWD={Pwd1x};".format(a)`, `"UID=a;PWD={password};"`, `"UID=a;PWD={0};"`,
		`f"UID=a;PWD={{{pw}}};"`, `'UID=a;PWD={' + pw + '};'`, `"UID=a;PWD={cfg['pw']};"`,
		`"UID=a;PWD={{ db_login }};"`,
		`password_secret_name = "Sql-Login2"`, `password_column = "Col1234"`, `pwd_kv_entry = "login01"`,
		`password_oracle = "oracle-login"`, `token_id = "` + generateFakeKey(hexDigits, 32) + `"`,
		`PASSWORD_PATTERN = "^[a-z]+$"`,
		`getConnection(url, user, pw)`, `getConnection(url, "ann")`, `getConnection(url, "ann", "<password>")`,
		`curl -u ann https://h:8080`, `curl -u ann:$PW h`, `curl -u "$USER:${PW}" h`, `curl h | sort -u a:bcde`,
		`mysql -u ann -p sales`, `mysql -p$PW`, `docker run mysql -p3306:3306`, `sshpass -f file ssh -p 2222 h`,
		`"mysql -p" + pw + " sales"`, `"sshpass -p " + pw + " ssh"`, `WITH IDENTITY = 'a', SECRET = '<key>'`,
		`secret = 'sql-login'`, `sk-estimator-id-3f9a1c7e-5b2d-48f6-a0c9-e1b7d3f5a2c4`, `Basic configuration`,
		`hf_loadPretrainedModelFromTheRemoteRepository()`,
		"dapi" + strings.Repeat("0", 32), "AKIA" + "IOSFODNN7EXAMPLE",
		`integrity="sha512-` + generateFakeKey(alphanumeric, 86) + `=="`,
		"-----BEGIN PRIVATE" + " KEY-----\n...\n-----END PRIVATE KEY-----",
	} {
		if got := FindSecrets(text); got != nil {
			t.Errorf("FindSecrets(%s) = %v, expected no findings", text, got)
		}
	}
}

func TestEveryAnchorIsFoundAtEveryOffset(t *testing.T) {
	anchors := listAnchors()
	for i := range 2000 { // the anchor count exceeds the bucket count, which forces hash collisions
		anchors = append(anchors, anchor{text: fmt.Sprintf("%04d", i)})
	}
	for i := range anchors {
		anchors[i].rule = func(string, int) Finding { return Finding{End: i} }
	}
	set := newAnchorSet(anchors)
	for i, a := range anchors {
		for offset := range 14 {
			text, found := strings.Repeat(".", offset)+a.text+strings.Repeat(".", (i+offset)%10), false
			set.visitMatches(text, func(rule secretRule, at int) {
				found = found ||
					at == offset && rule("", 0).End == i
			})
			if !found {
				t.Fatalf("visitMatches reported no match for anchor %q, expected a match at offset %d", a.text, offset)
			}
		}
	}
}

func FuzzSecrets(f *testing.F) {
	f.Add(`curl -u a:b;PWD={a}};getConnection(a,b,"c") sk-a eyJh.eyJ.`)
	f.Add(`;password=abc1;pwd 'x' sig= a://b:c@ -----BEGIN PRIVATE KEY-----`)
	f.Fuzz(func(t *testing.T, text string) {
		previousEnd := 0
		for _, s := range FindSecrets(text) {
			if s.Start < previousEnd || s.End <= s.Start || s.End > len(text) {
				t.Fatalf("finding = %v, expected a non-empty range within [%d, %d]", s, previousEnd, len(text))
			}
			previousEnd = s.End
		}
	})
}
