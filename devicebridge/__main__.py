from devicebridge.cli import main

raise SystemExit(main())
