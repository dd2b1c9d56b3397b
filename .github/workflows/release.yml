# A tag such as tibwer-core-v0.1.0 builds that one distribution. Nothing is uploaded to an index.
name: release

on:
  push:
    tags: ["tibwer-*-v*"]

permissions:
  contents: read

jobs:
  sdist:
    runs-on: ubuntu-latest
    outputs:
      package: ${{ steps.tag.outputs.package }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - id: tag
        run: |
          package="${GITHUB_REF_NAME%-v*}"
          package="${package#tibwer-}"
          echo "package=$package" >> "$GITHUB_OUTPUT"
          pip install nox
          nox -s dist -- "$package"
          # The tag must name the version that was built.
          test -f "dist/tibwer_$package-${GITHUB_REF_NAME##*-v}.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: |
            dist/*.tar.gz
            dist/*-none-any.whl

  wheels:
    needs: sdist
    if: contains(fromJSON('["core", "segment"]'), needs.sdist.outputs.package)
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install cibuildwheel
      - run: cibuildwheel "packages/tibwer-$PACKAGE"
        shell: bash
        env:
          PACKAGE: ${{ needs.sdist.outputs.package }}
          # The first serves every Python with a GIL. Free-threaded Python has no stable ABI.
          CIBW_BUILD: cp311-* cp314t-*
          CIBW_ARCHS: auto64
          CIBW_ARCHS_MACOS: x86_64 arm64
          # tibwer-segment needs core, which is on no index.
          CIBW_BEFORE_TEST: ${{ needs.sdist.outputs.package == 'segment' && 'pip install {project}/packages/tibwer-core' || '' }}
          CIBW_TEST_REQUIRES: pytest hypothesis
          CIBW_TEST_COMMAND: pytest -q {package}/tests
          CIBW_TEST_SKIP: "*-macosx_x86_64"
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl
