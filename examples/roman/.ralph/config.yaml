gates:
  lint: sh -n roman.sh
  test: sh test.sh
