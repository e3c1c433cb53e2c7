package tui

// The optional interfaces are detected by type assertion, so a screen whose method is renamed would lose the feature
// without an error. These declarations make that a compile error.
var (
	_ = []refresher{
		&searchScreen{}, &notebookScreen{}, &filterScreen{}, &familyScreen{}, &familiesScreen{},
		&cellVersionsScreen{}, &diffScreen{}, &folderDiffScreen{}, &linksScreen{}, &catalogueScreen{},
		&coverageScreen{}, &firstRunScreen{},
	}
	_ = []selector{
		&searchScreen{}, &notebookScreen{}, &familyScreen{}, &familiesScreen{}, &cellVersionsScreen{},
		&diffScreen{}, &folderDiffScreen{}, &linksScreen{},
	}
	_ = []textInputScreen{&searchScreen{}, &historyScreen{}, &catalogueScreen{}, &runForm{}}
	_ = []busyScreen{
		&searchScreen{}, &notebookScreen{}, &filterScreen{}, &familyScreen{}, &familiesScreen{},
		&cellVersionsScreen{}, &diffScreen{}, &folderDiffScreen{}, &linksScreen{}, &catalogueScreen{},
		&coverageScreen{}, &firstRunScreen{}, &runForm{},
	}
	_ = []closer{
		&notebookScreen{}, &filterScreen{}, &familyScreen{}, &familiesScreen{}, &cellVersionsScreen{},
		&diffScreen{}, &folderDiffScreen{}, &linksScreen{}, &catalogueScreen{}, &coverageScreen{},
		&runForm{}, &runScreen{},
	}
	_ = []resizer{&diffScreen{}}
	_ = []lazyScreen{
		&searchScreen{}, &notebookScreen{}, &familyScreen{}, &cellVersionsScreen{}, &linksScreen{},
		&catalogueScreen{}, &menuScreen{},
	}
	_ = []coverageOwner{&searchScreen{}, &linksScreen{}, &catalogueScreen{}}
)
