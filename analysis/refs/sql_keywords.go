package refs

import (
	"strings"
	"sync"

	"nbscout/analysis/ascii"
)

// isReserved reports whether keyword is invalid as a table name.
func isReserved(keyword string) bool {
	switch keyword {
	case "SELECT", "FROM", "WHERE", "WITH", "VALUES", "LATERAL", "AS", "ON", "SET", "JOIN", "USING", "TABLE",
		"INTO", "IF", "FOR", "GROUP", "LIMIT", "UNION", "TO", "IN", "LIKE", "WHEN":
		return true
	}
	return false
}

const maxKeywordBytes = len("TBLPROPERTIES")

// lookupSQLKeyword returns word in upper case if it is a recognized keyword, and otherwise "".
func lookupSQLKeyword(word string) string {
	if len(word) > maxKeywordBytes || len(word) < 2 {
		return ""
	}
	var upper [maxKeywordBytes]byte
	for i := range len(word) {
		if !ascii.IsLetter(word[i]) {
			return ""
		}
		upper[i] = word[i] &^ 0x20
	}
	return loadSQLKeywords()[string(upper[:len(word)])]
}

var loadSQLKeywords = sync.OnceValue(func() map[string]string {
	keywords := map[string]string{}
	for k := range strings.FieldsSeq(`
		ALL ALTER ANALYZE APPLY AS AUTO BLOOMFILTER BULK CACHE CATALOG CDC CHANGES CLONE CLUSTER CODEGEN COLUMNS
		COMMENT CONNECTION CONVERT COPY COST CREATE CREDENTIAL DATA DATABASE DECLARE DEFAULT DELETE DELTA DENY DESC
		DESCRIBE DETAIL DIRECTORY DISTINCT DISTRIBUTE DROP EVOLUTION EXCEPT EXECUTE EXISTS EXPLAIN EXTENDED EXTERNAL
		FOR FOREIGN FORMATTED FROM FSCK FUNCTION GLOBAL GRANT GRANTS GROUP HAVING HISTORY IDENTIFIER IF IMMEDIATE IN
		INCREMENTAL INDEX INPATH INSERT INTERSECT INTO JOIN KEYS LATERAL LAZY LIKE LIMIT LIST LIVE LOAD LOCAL LOCATION
		MATERIALIZED MERGE METASTORE MSCK NAMESPACE NOT ON ONCE OPTIMIZE OPTIONS OR ORDER OVERWRITE PARTITIONS PRIVATE
		PROCEDURE PROVIDER QUALIFY QUERY RECIPIENT RECURSIVE REFERENCES REFRESH RENAME REORG REPAIR REPLACE RESTORE
		REVOKE SCHEMA SELECT SEQUENCE SET SHARE SHOW SORT STORAGE STREAM STREAMING SYNC TABLE TABLES TBLPROPERTIES
		TEMP TEMPORARY THEN TO TRUNCATE UNCACHE UNDROP UNION UPDATE USE USING VACUUM VALUES VAR VARIABLE VIEW VOLUME
		WHEN WHERE WIDGET WINDOW WITH`) {
		keywords[k] = k
	}
	return keywords
})
