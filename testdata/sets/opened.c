// No member links to this. The lookup features open it.
int dep_opened(void) { return 77; }
