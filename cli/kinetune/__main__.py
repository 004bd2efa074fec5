from kinetune.main import main

main()
