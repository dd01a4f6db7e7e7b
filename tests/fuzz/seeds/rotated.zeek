#separator \x09
#set_separator	,
#empty_field	(empty)
#unset_field	-
#path	dns
#open	2025-03-03-09-00-00
#fields	ts	uid	id.orig_h	id.orig_p	query	rtt	rejected	answers
#types	time	string	addr	port	string	interval	bool	vector[string]
1740992400.250000	Cab12	192.0.2.7	53124	example.org	0.012000	F	203.0.113.5,203.0.113.6
1740992401.500000	Ccd34	192.0.2.9	40011	intranet.example	-	T	-
#close	2025-03-03-10-00-00
#separator |
#path|x
#fields|ts|s|l
#types|time|string|set[count]
1.7409925e9|a\x7c\\\xc3\xa9\xff|(empty)
