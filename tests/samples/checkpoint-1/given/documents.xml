<e id="0" ts="1000"><k>p</k><price unit="EUR">26</price><item kind="y"><n>7</n></item></e>
<e id="1" ts="1010"><k>p</k><price unit="EUR">49</price><item kind="x"><n>3</n></item><item kind="x"><n>7</n></item></e>
<e id="2" ts="1020"><k>q</k><price unit="EUR">76</price><item kind="y"><n>7</n></item><item kind="x"><n>1</n></item></e>
<e id="3" ts="1030"><k>p</k><price unit="EUR">16</price><item kind="x"><n>2</n></item></e>
<e id="4" ts="1040"><k>p</k><price unit="EUR">40</price><item kind="y"><n>3</n></item><item kind="y"><n>3</n></item></e>
<e id="5" ts="1050"><k>p</k><price unit="EUR">43</price><item kind="y"><n>2</n></item></e>
<e id="6" ts="1060"><k>p</k><price unit="EUR">47</price><item kind="y"><n>1</n></item></e>
<e id="7" ts="1070"><k>q</k><price unit="EUR">24</price><item kind="y"><n>1</n></item></e>
<e id="8" ts="1080"><k>q</k><price unit="EUR">15</price><item kind="x"><n>3</n></item></e>
<e id="9" ts="1090"><k>q</k><price unit="EUR">43</price><item kind="y"><n>3</n></item></e>
<e id="10" ts="1100"><k>p</k><price unit="EUR">11</price><item kind="x"><n>5</n></item><item kind="x"><n>1</n></item></e>
<e id="11" ts="1110"><k>q</k><price unit="EUR">20</price><item kind="x"><n>2</n></item></e>
<e id="12" ts="1120"><k>q</k><price unit="EUR">26</price><item kind="y"><n>2</n></item></e>
<e id="13" ts="1130"><k>p</k><price unit="EUR">26</price><item kind="y"><n>4</n></item></e>
<e id="14" ts="1140"><k>q</k><price unit="EUR">76</price><item kind="y"><n>3</n></item><item kind="x"><n>2</n></item></e>
<e id="15" ts="1150"><k>q</k><price unit="EUR">11</price><item kind="x"><n>7</n></item></e>
