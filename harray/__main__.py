from harray.cli import main

raise SystemExit(main())
